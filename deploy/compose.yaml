# browserd on one machine, with its store in a volume. See docs/deploy.md.
name: browserd
services:
  browserd:
    build:
      context: ../dist
      dockerfile: ../deploy/Dockerfile
    command: [serve, --config=/etc/browserd/config.json]
    environment:
      BROWSERD_API_KEY: ${BROWSERD_API_KEY:?set it to a key for clients, such as the output of `openssl rand -hex 32`}
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
    ports:
      - 127.0.0.1:7300:7300
      - 127.0.0.1:7301:7301
    volumes:
      # The folder and not the file, so that the server sees a file that an editor has replaced.
      - ./compose:/etc/browserd:ro
      - data:/var/lib/browserd
    read_only: true
    tmpfs: [/tmp]
    shm_size: 1gb
    mem_limit: 4gb
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      - seccomp=./helm/browserd/files/seccomp.json
    stop_grace_period: 30s
    restart: unless-stopped
volumes:
  data:
