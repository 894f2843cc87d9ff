# From the repository's root: docker build -f docker/Dockerfile -t pcv .
FROM debian:12-slim AS python
# Debian keeps only the newest build of a package, so a pinned version would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 libgomp1 openssh-client openssh-server \
    && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*

FROM python AS build
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN python3 -m venv /opt/pcv && /opt/pcv/bin/pip install --no-cache-dir "/source[mpich,examples]"

FROM python
COPY --from=build /opt/pcv /opt/pcv
COPY docker/node.sh /usr/local/bin/pcv-node
COPY docker/ssh_config /etc/ssh/ssh_config.d/pcv.conf
RUN useradd --create-home --uid 1000 pcv && install --directory --owner=pcv --mode=700 /home/pcv/.ssh /home/pcv/.cache \
    && install --directory --owner=pcv /data
ENV PATH=/opt/pcv/bin:$PATH
USER 1000
WORKDIR /data
CMD ["pcv", "--help"]
