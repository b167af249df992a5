/*
 * A waiting question is a file in its sandbox's directory, so listing asks no supervisor. Whoever
 * answers it deletes the file, and has the supervisor reload.
 */
#pragma once

#include "core/policy/questions.h"

char *question_file_path(const char *sandbox_id, const char *id);
bool question_file_write(const Question *question);

/* Deletes those that a killed supervisor left. */
void question_files_clear(const char *sandbox_id);
