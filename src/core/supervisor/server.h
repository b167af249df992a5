/* The supervisor's socket. Its directory is the owner's alone, so whoever connects is trusted. */
#pragma once

#include "core/supervisor/state.h"

typedef struct Server Server;

/* Takes the starter's connection, so that it hears of whatever goes wrong from here on. */
Server *server_new(Supervisor *supervisor, int starter_fd);

bool server_listen(Server *server, GError **error);

/* Passes progress to those who wait for the start. */
void server_report(Server *server, JobEvent event, const char *text);

/* Answers them, with @failure if there is one, and from now on serves sessions. */
void server_set_ready(Server *server, const GError *failure);

/* Ends a client's call with @error. */
void server_refuse(Call *call, const GError *error);

/* Takes no more connections. */
void server_stop_listening(Server *server);

/* Gives @failure, if there is one, to those who still wait. */
void server_free(Server *server, const GError *failure);
