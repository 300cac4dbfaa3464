# Build from the repository's root. The target `spark` adds Java and pyspark.
FROM python:3.14-slim-trixie AS base

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/ /opt/gridseer/requirements/
RUN pip install --no-cache-dir -r /opt/gridseer/requirements/base.txt

COPY pyproject.toml README.md /opt/gridseer/
COPY platform/ /opt/gridseer/platform/
COPY apps/ /opt/gridseer/apps/
COPY workers/ /opt/gridseer/workers/
COPY ml/ /opt/gridseer/ml/
RUN pip install --no-cache-dir --no-deps /opt/gridseer

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/gridseer gridseer \
    && install -d -o gridseer -g gridseer -m 700 /var/lib/gridseer \
        /var/lib/gridseer/files /var/lib/gridseer/copies /var/lib/gridseer/kernels

ENV GRIDSEER_HOME=/var/lib/gridseer
# Compiled kernels cannot be kept beside the sources, which this user may only read.
ENV NUMBA_CACHE_DIR=/var/lib/gridseer/kernels
WORKDIR /var/lib/gridseer
EXPOSE 8000
CMD ["gridseer", "up", "--host=0.0.0.0"]


FROM base AS spark
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-21-jre-headless procps \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir -r /opt/gridseer/requirements/spark.txt
USER 10001


FROM base AS plain
USER 10001
