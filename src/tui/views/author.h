/* A kit's source beside what it means, with forms that edit it. */
#pragma once

#include "tui/view.h"

/* @reference is a kit's directory or descriptor. Where there is no kit yet, it offers templates. */
void author_open(App *app, const char *reference);
