// A type that the generated header names.
using Count = int;
