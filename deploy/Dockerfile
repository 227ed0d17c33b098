# tools/release && docker build -f deploy/Dockerfile -t browserd:0.1.0 dist
FROM debian:12-slim

# Such as fonts-noto-cjk, for screenshots of Chinese, Japanese and Korean pages.
ARG EXTRA_PACKAGES=

# Chromium's packages bring 3D drivers that it never loads here, because it runs without a GPU.
RUN --mount=type=bind,target=/mnt \
    printf 'path-exclude=%s\n' '/usr/lib/*/dri/*' '/usr/lib/*/libLLVM*' '/usr/lib/*/libz3*' '/usr/lib/chromium/libVk*' \
      >/etc/dpkg/dpkg.cfg.d/no-gpu \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      /mnt/browserd_*.deb fontconfig fonts-noto-color-emoji libnss3-tools $EXTRA_PACKAGES \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && find / -xdev -type f -perm /6000 -exec chmod ug-s {} + \
    && useradd --uid 10001 --user-group --home-dir /var/lib/browserd --shell /usr/sbin/nologin browserd \
    && install -d -o browserd -g browserd -m 700 /var/lib/browserd

ENV XDG_DATA_HOME=/var/lib
USER 10001:10001
EXPOSE 7300 7301
ENTRYPOINT ["browserd"]
CMD ["serve"]
