// Found only through an include path that is for CUDA alone.
constexpr int from_header = 2;
