# A small MPI cluster: `head` runs mpirun, and two nodes of two ranks do the work. No port is published.
#   docker compose -f docker/compose.yaml run --rm head mpirun pcv-tune --example digits
# /data is the folder in PCV_FOLDER, or else the repository's root. User 1000 must be able to write there.
name: pcv

x-machine: &machine
  image: pcv
  init: true
  shm_size: 1gb
  volumes:
    - ${PCV_FOLDER:-..}:/data
    - keys:/home/pcv/.ssh
    - cache:/home/pcv/.cache

x-node: &node
  <<: *machine
  command: pcv-node
  healthcheck:
    test: ["CMD", "ssh-keyscan", "-p", "2222", "localhost"]
    interval: 2s

services:
  node1:
    <<: *node
    hostname: node1
    build:
      context: ..
      dockerfile: docker/Dockerfile
  node2:
    <<: *node
    hostname: node2
    pull_policy: never
    depends_on: [node1]
  head:
    <<: *machine
    hostname: head
    pull_policy: never
    command: mpirun pcv doctor
    environment:
      HYDRA_HOST_FILE: /etc/pcv-hosts
      UCX_TLS: tcp,sysv,self
    configs:
      - source: hosts
        target: /etc/pcv-hosts
    depends_on:
      node1:
        condition: service_healthy
      node2:
        condition: service_healthy

configs:
  hosts:
    content: |
      node1:2
      node2:2

volumes:
  keys:
  cache:
