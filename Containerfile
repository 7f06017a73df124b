# scg for machines without Linux, with Python's sandbox alone. For other languages, add the
# packages that `scg doctor` names.
#
#   podman build -t scg .        (Docker needs -f Containerfile)
#   podman run --rm -v "$PWD":/work -v scg-cache:/cache scg doctor
#
# The sandbox needs Landlock in the host's kernel, or else a container that may make user
# namespaces. The cache is a volume, as Landlock does not work on every folder shared with a host.
FROM debian:bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git libseccomp2 python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /source/
COPY src /source/src
RUN python3 -m venv /opt/scg \
    && /opt/scg/bin/pip install --no-cache-dir "/source[mcp,serve]" \
    && git config --system --add safe.directory /work

ENV PATH=/opt/scg/bin:$PATH SCG_CACHE_DIR=/cache
WORKDIR /work
ENTRYPOINT ["scg"]
