#!/bin/bash
# A study as a Slurm job that goes on where it stopped: sbatch infra/study.sbatch STUDY --data SOURCE
#
# Compute nodes often have no network. On the login node, with the same WAVESWEEP_CACHE, first run:
#   wavesweep fetch STUDY --data SOURCE
#
#SBATCH --job-name=wavesweep
#SBATCH --nodes=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

wavesweep study "$@" &
study=$!
# USR1 comes two minutes before the time limit. TERM comes with preemption, which requeues by itself, and with scancel.
trap 'out_of_time=1; kill -TERM "$study"' USR1
trap 'kill -TERM "$study"' TERM
status=0
wait "$study" || status=$?
while kill -0 "$study" 2>/dev/null; do # a signal ends `wait` before the study has saved
  wait "$study"
  status=$?
done
if [ "${out_of_time:-}" ] && [ "$status" -ne 0 ]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
