"""What a study found, for people: sentences, tables, plots and the HTML report."""
