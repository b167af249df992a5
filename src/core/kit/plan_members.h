/* The members of a plan's stored form, which is written and read from these tables alone. */
#pragma once

#include "core/kit/plan.h"

typedef enum {
	MEMBER_STRING,
	MEMBER_STRINGS,
	MEMBER_BOOL,
	MEMBER_UNSIGNED,
	MEMBER_SIZE,
	MEMBER_DOUBLE,
	MEMBER_BYTES, /* a pointer, and the size_t after it */
	MEMBER_ENUM,
	MEMBER_RECORD,
	MEMBER_LIST,
} MemberType;

typedef struct Member Member;
struct Member {
	const char *key;
	MemberType type;
	size_t offset;
	bool optional;		  /* it may be absent, and is then zero */
	const char *const *names; /* of an enum's values */
	const Member *members;	  /* of a record, or of a list's items */
	size_t item_size;
};

extern const Member plan_members[];
