#include "ops.h"

#define BC_VERSION 7
