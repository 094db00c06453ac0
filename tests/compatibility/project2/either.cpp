#include <cstdio>

#include <both/kernels.hpp>

int main() { std::printf("built with CUDA %lld\n", both::copy().constant("major")); }
