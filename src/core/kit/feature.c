#include "core/kit/feature.h"

#include <string.h>

#include "base/text.h"

static const struct {
	const char *word, *type;
	bool provided;
} features[] = {
#define FEATURE(name, word, provided) { word, FEATURE_NAMESPACE word, provided },
#include "core/kit/features.def"
#undef FEATURE
};

static bool is_capability(Feature feature)
{
	return strchr(features[feature].word, '@');
}

const char *feature_type(Feature feature)
{
	return is_capability(feature) ? features[feature].type : features[feature].word;
}

Feature feature_find(const char *type)
{
	if (!g_str_has_prefix(type, FEATURE_NAMESPACE))
		return FEATURE_UNKNOWN;

	Feature feature = 0;
	while (feature < FEATURE_UNKNOWN &&
	       !g_str_equal(features[feature].word, type + strlen(FEATURE_NAMESPACE)))
		feature++;
	return feature < FEATURE_UNKNOWN && is_capability(feature) ? feature : FEATURE_UNKNOWN;
}

const char *feature_nearest(const char *type)
{
	const char *words[FEATURE_UNKNOWN + 1] = { 0 };
	size_t count = 0;

	for (Feature feature = 0; feature < FEATURE_UNKNOWN; feature++) {
		/* Another version of a known type is no slip. */
		if (strncmp(type, features[feature].type, strcspn(type, "@") + 1) == 0)
			return NULL;
		if (is_capability(feature))
			words[count++] = features[feature].word;
	}

	const char *nearest = text_nearest(strchr(type, '/') + 1, words);
	for (Feature feature = 0; nearest && feature < FEATURE_UNKNOWN; feature++)
		if (g_str_equal(features[feature].word, nearest))
			return features[feature].type;
	return NULL;
}

bool feature_is_provided(Feature feature)
{
	return feature < FEATURE_UNKNOWN && features[feature].provided;
}
