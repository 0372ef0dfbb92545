#include /* a */ "a.h"
#inc\
lude <b.h>
import c.d; // e
R"x(raw)x" 'q' "s\""
