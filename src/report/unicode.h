// The header is in base, since layers below this one need it too.
#include "base/unicode.h"
