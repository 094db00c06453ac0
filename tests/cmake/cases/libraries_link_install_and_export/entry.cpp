// What the shared library and the module export.
bool all_link();

extern "C" bool entry() { return all_link(); }
