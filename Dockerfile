ARG BASE=debian:12-slim

FROM ${BASE} AS build
ENV DEBIAN_FRONTEND=noninteractive
WORKDIR /src
COPY scripts/packages/build.txt scripts/packages/
RUN apt-get update \
 && xargs apt-get install -y --no-install-recommends < scripts/packages/build.txt
COPY . .
RUN cmake -S . -B build \
 && cmake --build build --parallel "$(nproc)" \
 && cpack --config build/CPackConfig.cmake -G DEB -B /packages

FROM ${BASE}
COPY --from=build /packages/*.deb /tmp/
# The user's id is fixed, so that a bind-mounted data folder can be given to it. Slim images leave
# out /usr/share/doc, where the licences are.
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin perfdeck \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      -o 'Dpkg::Options::=--path-include=/usr/share/doc/perfdeck/*' /tmp/perfdeck_*.deb curl \
 && rm -rf /tmp/perfdeck_*.deb /var/lib/apt/lists/* /var/cache/apt/* \
 && install -d -o perfdeck -g perfdeck -m 700 /data \
 && install -d /reports

USER 10001:10001
ENV PERFDECK_DATA=/data PERFDECK_FOLDERS=/reports PERFDECK_LISTEN=0.0.0.0:7070
VOLUME /data
EXPOSE 7070
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
  CMD curl --fail --silent --noproxy 127.0.0.1 "http://127.0.0.1:${PERFDECK_LISTEN##*:}/healthz"
ENTRYPOINT ["perfdeck"]
CMD ["serve"]
