#!/bin/sh
# PostgreSQL's image runs this once. Its own role is a superuser, which row-level security ignores.
psql --username postgres --set ON_ERROR_STOP=1 --set "password=$GRIDSEER_DATABASE_PASSWORD" <<'SQL'
CREATE ROLE gridseer LOGIN PASSWORD :'password';
CREATE DATABASE gridseer OWNER gridseer;
REVOKE ALL ON DATABASE gridseer FROM PUBLIC;
SQL
