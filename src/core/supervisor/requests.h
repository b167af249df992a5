/* The few things that a guest may ask of the host. */
#pragma once

#include "backend/channel/call.h"

/* A CallHandler whose data is the Supervisor. Anything else that is asked is dropped. */
void requests_serve(Call *call);
