/* Changes a YAML document's meaning, and no more of its text than that takes. */
#pragma once

#include "base/yaml.h"

/*
 * @text, changed to read as the map @wanted. A new key follows the one that it follows in @wanted.
 * The result has been parsed and compared with @wanted, so no string can have added structure.
 */
char *rewrite_yaml(const char *text, const YamlNode *wanted, GError **error);
