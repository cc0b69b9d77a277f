# From the checkout's root. PyTorch's CUDA build brings its own libraries, so one base image serves both.
#   docker build -f infra/Dockerfile --build-arg TORCH=cpu -t wavesweep:cpu .
#   docker build -f infra/Dockerfile --build-arg TORCH=cuda -t wavesweep:cuda .
FROM python:3.14-slim AS build
ARG TORCH=cpu
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY platform platform
COPY studies studies
COPY infra/install.sh infra/
RUN sh infra/install.sh /opt/wavesweep "$TORCH"

FROM python:3.14-slim
# KubeRay starts Ray through a login shell, which would reset PATH. Its probes may call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/* \
    && echo 'export PATH=/opt/wavesweep/bin:$PATH' >/etc/profile.d/wavesweep.sh \
    && useradd --create-home --uid 1000 wavesweep
COPY --from=build /opt/wavesweep /opt/wavesweep
ENV PATH=/opt/wavesweep/bin:$PATH \
    RAY_USAGE_STATS_ENABLED=0 \
    MLFLOW_DISABLE_TELEMETRY=true \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
WORKDIR /home/wavesweep
CMD ["wavesweep", "--help"]
