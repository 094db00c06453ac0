// A type that depends on a macro.
#pragma once

#ifdef WIDE
using Real = double;
#else
using Real = float;
#endif
