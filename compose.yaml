# A team dashboard: docker compose up -d, then find the first token in docker compose logs.
services:
  perfdeck:
    build: .
    image: perfdeck
    restart: unless-stopped
    ports:
      # For a reverse proxy on this host. "7070:7070" serves the network, over plain HTTP.
      - "127.0.0.1:7070:7070"
    environment:
      # Each is passed on only if it is set where Compose runs, or in .env.
      - PERFDECK_PUBLIC_URL
      - PERFDECK_TOKEN
      - PERFDECK_WEBHOOK
    volumes:
      - data:/data
      # A folder to follow. User 10001 must be able to read it.
      # - /srv/profiles:/reports:ro
    # Uploads in progress get two minutes to finish.
    stop_grace_period: 130s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
