# The container, and the Home Assistant app. For amd64 and aarch64: see docs/installing.md.

# Debian or Ubuntu, with Python 3.11 to 3.14 as its python3. Alpine lacks the glibc that wheels need.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates python3 tini tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM runtime AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /opt/venv
WORKDIR /source
# The libraries come first, so that a change to Kinfolk alone does not fetch them again.
COPY pyproject.toml constraints.txt ./
RUN python3 -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*p['dependencies'], *p['optional-dependencies']['home'], sep='\n')" >/tmp/requirements.txt \
    && /opt/venv/bin/pip install --no-cache-dir --only-binary :all: \
        --constraint constraints.txt --requirement /tmp/requirements.txt \
    && cd /opt/venv/lib/python3*/site-packages \
    && find numpy scipy sklearn -type d -name tests -prune -exec rm -r {} + \
    && rm -rf onnx/backend/test onnx/test
COPY . .
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps .

FROM runtime
RUN useradd --non-unique --uid 1000 --no-user-group --gid users --home-dir /data kinfolk \
    && install -d -o kinfolk -g users -m 700 /data
COPY --from=build /opt/venv /opt/venv
COPY packaging/container/kinfolk /usr/local/bin/kinfolk
ENV KINFOLK_HOME=/data KINFOLK_CONTAINER=1 LANG=C.UTF-8
VOLUME /data
WORKDIR /data

# Only the Supervisor passes BUILD_ARCH. It mounts a /data that is root's, so the app has to start
# as root. The `kinfolk` command then hands the folder over, and gives root up.
ARG BUILD_ARCH
ARG APP_USER=${BUILD_ARCH:+0}
USER ${APP_USER:-1000}

# The first start downloads and converts the models.
HEALTHCHECK --interval=30s --timeout=15s --start-period=15m \
    CMD ["/opt/venv/bin/python", "-I", "-m", "kinfolk.app.healthcheck"]
# Status 143 is a stop that came before the daemon was up.
ENTRYPOINT ["tini", "-s", "-e", "143", "--"]
CMD ["kinfolk", "run"]
