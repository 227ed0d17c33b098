# shellcheck shell=bash
export VALKEY=${envs:?}/servers/bin/valkey-server
