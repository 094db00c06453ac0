"""Writes a small random CUDA program twice: with a manifest, and as one ordinary source file.

Each kernel runs on one thread, mixes the word out[0] through some statements, and stores it. Every
loop is bounded and all arithmetic is unsigned, so a program has one right result.
"""

import json
import random
from dataclasses import dataclass, field

WORDS = 32  # Of `out`, that are compared. The kernels pass pointers in the words after them.
TYPES = ["bool", "unsigned char", "unsigned", "unsigned[4]", "Pair"]
STORAGE = {
    "plain": "__device__ {};",
    "static": "static __device__ {};",
    "inline": "inline __device__ {};",
    "anonymous": "namespace {{ __device__ {}; }}",
    "managed": "__managed__ {};",
    "template": "template <int> __device__ {};",
    "const": "__device__ const {};",
    "constant": "inline __constant__ {};",
    "static constant": "static __constant__ {};",
    "local of inline": "inline __device__ auto& NAME_of() {{ static {}; return NAME; }}",
    "local of static": "static __device__ auto& NAME_of() {{ static {}; return NAME; }}",
}
COMMON = """#pragma once
struct Pair { unsigned a, b; };
#ifndef DIM
#define DIM 2
#endif
struct Point { unsigned x[DIM]; unsigned weight; };
template <class T> __device__ __noinline__ void put(T* to, unsigned x) { *to = T(x); }
template <class T> __device__ __noinline__ unsigned get(const T* from) { return *from; }
struct Shape { __device__ virtual unsigned area(unsigned) const = 0; };
struct Square : Shape {
  unsigned side;
  __device__ explicit Square(unsigned side) : side(side) {}
  __device__ unsigned area(unsigned x) const override { return side * side + x; }
};
struct Line : Shape { __device__ unsigned area(unsigned x) const override { return x ^ 77u; } };
inline __device__ unsigned twice(unsigned x) { return 2u * x + 1u; }
inline __device__ unsigned thrice(unsigned x) { return 3u * x + 2u; }
using Function = unsigned (*)(unsigned);
"""
HELPER = """#ifndef HELPER_H
#define HELPER_H
#ifndef AMOUNT
#define AMOUNT 1
#endif
{} __device__ unsigned helper(unsigned x) {{ return x * 3u + AMOUNT; }}
#endif
"""


@dataclass
class Variable:
    name: str
    storage: str
    type: str
    initialised: bool
    common: bool

    @property
    def host_sets(self):
        return "constant" in self.storage

    @property
    def writable(self):
        return "const" not in self.storage

    @property
    def first(self):
        """Its first element, as a constant expression."""
        whole = self.name + ("<1>" if self.storage == "template" else "")
        whole += "_of()" if "local" in self.storage else ""
        return whole + {"unsigned[4]": "[0]", "Pair": ".b"}.get(self.type, "")

    @property
    def element(self):
        return self.first.replace("[0]", "[x & 3u]")

    @property
    def scalar(self):
        return self.type if self.type in ("bool", "unsigned char") else "unsigned"

    def definition(self):
        values = {"bool": "true", "unsigned[4]": "{3, 1, 4, 1}", "Pair": "{2, 7}"}
        base, _, extent = self.type.partition("[")
        text = f"{base} {self.name}{'[' + extent if extent else ''}"
        text += f" = {values.get(self.type, '9')}" if self.initialised else ""
        return STORAGE[self.storage].format(text).replace("NAME", self.name) + "\n"


@dataclass
class Program:
    files: dict = field(default_factory=dict)
    forms: list = field(default_factory=list)
    # For each kernel: the values of its axes, and the globals that the host sets through it.
    requests: dict = field(default_factory=dict)
    constants: dict = field(default_factory=dict)
    launches: list = field(default_factory=list)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.program = Program()
        self.pointers = {}
        self.mailboxes = 0
        self.variables = [self.variable(i) for i in range(self.random.randint(1, 4))]

    def chance(self, probability):
        return self.random.random() < probability

    def variable(self, number):
        storage = self.random.choice(list(STORAGE))
        kind = "unsigned" if "constant" in storage else self.random.choice(TYPES)
        common = self.chance(0.05 if storage in ("plain", "managed") else 0.6)
        return Variable(
            f"var{number}_", storage, kind, storage == "const" or self.chance(0.5), common
        )

    def access(self, variable, in_slot=False):
        ways = [f"x += {variable.element};", f"x += get(&{variable.element});"]
        if variable.writable:
            ways += [f"{variable.element} = ({variable.scalar})(x | 1u);"]
            ways += [f"put(&{variable.element}, x + 5u);"]
            if variable.scalar == "unsigned":
                ways += [f"x += atomicAdd(&{variable.element}, x);"]
            if not in_slot and variable.storage in ("plain", "static", "inline", "anonymous"):
                ways += [f"*to_{variable.name} = ({variable.scalar})(x + 3u);"]
        way = self.random.choice(ways)
        if way.startswith("*to_"):
            pointer = (
                f"static __device__ {variable.scalar}* to_{variable.name} = &{variable.first};\n"
            )
            self.pointers[variable.name] = pointer
        return way

    def handover(self):
        """Two statements, of which the first leaves an address for the second."""
        self.mailboxes += 1
        box = f"(out + {WORDS + 2 * self.mailboxes})"
        shape, function = f"*(Shape**){box}", f"*(Function*){box}"
        ways = [
            (
                f"{shape} = x & 1u ? (Shape*)new Square(x & 15u) : new Line;",
                f"if ({shape}) x += ({shape})->area(x);",
            ),
            (f"{function} = x & 1u ? twice : thrice;", f"if ({function}) x += ({function})(x);"),
        ]
        for variable in self.variables:
            if variable.writable:
                pointer = f"*({variable.scalar}**){box}"
                store = f"if ({pointer}) *{pointer} = ({variable.scalar})(x | 8u);"
                ways.append((f"{pointer} = &{variable.first};", store))
        return self.random.choice(ways)

    def defines(self):
        chosen = {"AMOUNT": self.random.choice([4, 9])} if self.chance(0.15) else {}
        return chosen | ({"DIM": 3} if self.chance(0.05) else {})

    def slot(self, number):
        name = f"slot{number}"
        takes_point = self.chance(0.4)
        parameters = "unsigned x" + (", const Point& point" if takes_point else "")
        body = ["x = x * 7u + Op;"] + (["x += point.weight;"] if takes_point else [])
        body += [self.access(v, True) for v in self.variables if v.common and self.chance(0.4)]
        body += ["x = helper(x);"] if self.chance(0.5) else []
        if self.chance(0.25):
            body.append("extern __shared__ __align__(256) char tile[]; tile[x & 7u] = 1;")
            body.append("x += __cvta_generic_to_shared(tile) % 256u;")
        text = f'#include "helper.cuh"\ntemplate <int Op> __device__ unsigned {name}_impl'
        text += f"({parameters}) {{\n  " + "\n  ".join(body) + "\n  return x;\n}\n"
        self.program.files[f"{name}.cuh"] = text
        varies = self.chance(0.5)
        entry = {
            "sources": f"{name}.cuh",
            "function": name,
            "signature": f"unsigned({parameters})",
            "impl": f"{name}_impl<{'$op' if varies else 1}>",
            "options": {"defines": self.defines()},
        }
        call = f"x = {name}(x);"
        if takes_point:
            call = f"{{ Point point = {{}}; point.weight = x + 11u; x = {name}(x, point); }}"
        return name, entry, call

    def write(self):
        program, files = self.program, self.program.files
        values = {"n": self.random.randint(1, 2), "op": self.random.randint(1, 2)}
        slots = [self.slot(i) for i in range(self.random.choice([0, 0, 1, 1, 2]))]
        count = self.random.randint(1, 3)
        # Kernels are mostly alike in what lets them share a library.
        usual = [self.chance(0.5), self.defines(), [s for s in slots if self.chance(0.8)]]
        statements = [[] for _ in range(count)]
        if self.chance(0.4):
            for statement in self.handover():
                self.random.choice(statements).append(statement)
        kernels, texts = {}, []
        for number, body in enumerate(statements):
            unusual = [self.chance(0.5), self.defines(), [s for s in slots if self.chance(0.5)]]
            shape = [b if self.chance(0.12) else a for a, b in zip(usual, unusual, strict=True)]
            # One source is one compilation in the plain program, so it has one set of defines.
            shape[1] = usual[1]
            name = f"kernel{number}_"
            kernels[name], text = self.kernel(name, number, body, *shape)
            texts.append(text)
            axes = ["n"] * shape[0] + ["op"] * any("$op" in s[1]["impl"] for s in shape[2])
            program.requests[name] = {axis: values[axis] for axis in axes}
        for variable in self.variables:
            if variable.host_sets:
                listers = [name for name in kernels if self.chance(0.5)] or [*kernels][:1]
                for name in listers:
                    kernels[name].setdefault("globals", []).append(variable.name)
                    program.constants.setdefault(name, []).append(variable.name)
        used = {name for kernel in kernels.values() for name in kernel["uses"]}
        slots = [slot for slot in slots if slot[0] in used]
        declared = [
            f"__device__ {s['signature'].replace('(', f' {n}(', 1)};\n" for n, s, _ in slots
        ]
        files["common.cuh"] = COMMON + self.definitions(True) + "".join(declared)
        files["helper.cuh"] = HELPER.format(
            self.random.choice(["inline", "static", "__forceinline__"])
        )
        files["linked.cu"] = (
            "namespace { __device__ unsigned tickets; }\n"
            "__device__ unsigned take_ticket() { return atomicAdd(&tickets, 1u); }\n"
            "__device__ unsigned square(unsigned x) { return x * x + 1u; }\n"
        )
        files["kernels.cu"] = (
            '#include "helper.cuh"\n__device__ unsigned take_ticket(), square(unsigned);\n'
            + self.definitions(False)
            + "".join(self.pointers.values())
            + "".join(texts)
        )
        program.forms = ["lto"] if self.chance(0.3) else ["lto", "ptx", "cubin"]
        program.launches = [*kernels] + self.random.choices([*kernels], k=self.random.randint(1, 4))
        # Without -rdc nvcc refuses inline variables.
        if not any(v.storage in ("inline", "constant") for v in self.variables):
            program.forms.append("native")
            for entry in kernels.values():
                entry |= {"prelink": "all"} if self.chance(0.6) else {}
        manifest = {"package": "p", "sources": "common.cuh", "forms": program.forms}
        manifest |= {"axes": {"n": [1, 2], "op": [1, 2]}, "kernels": kernels}
        manifest |= {"slots": {name: entry for name, entry, _ in slots}} if slots else {}
        files["m.yaml"] = json.dumps(manifest, indent=1)
        files["plain.cu"] = self.plain(slots, usual[1], values)
        return program

    def definitions(self, common):
        return "".join(v.definition() for v in self.variables if v.common == common)

    def kernel(self, name, number, body, varies, defines, slots):
        entry = {"sources": "kernels.cu", "uses": [s[0] for s in slots]}
        entry["options"] = {"defines": defines}
        extra = [self.access(v) for v in self.variables * 2 if self.chance(0.35)]
        extra += [call for _, _, call in slots] + (["x = helper(x);"] if self.chance(0.5) else [])
        if self.chance(0.2):
            entry["link"] = "linked.cu"
            extra.append(self.random.choice(["x += take_ticket();", "x = square(x);"]))
        if self.chance(0.25):
            extra.append(
                "{ __shared__ char own[9]; extern __shared__ char tile[];"
                " own[x & 7u] = 2; tile[x & 7u] = 3; x += get(&own[x & 7u]) + get(&tile[x & 7u]); }"
            )
        for statement in extra:
            body.insert(self.random.randint(0, len(body)), statement)
        lines = ["unsigned x = out[0] * 5u + N;", *body, f"out[0] = x; out[{number + 1}] += x;"]
        text = f"template <int N> __device__ __forceinline__ void {name}body(unsigned* out) {{\n  "
        text += "\n  ".join(lines) + "\n}\n"
        text += (
            f"template <int N> __global__ void {name}(unsigned* out) {{ {name}body<N>(out); }}\n"
        )
        argument = "<$n>" if varies else "<1>"
        if self.chance(0.25):
            entry |= {"body": f"{name}body{argument}", "signature": "void(unsigned* __restrict__)"}
        else:
            entry["entry"] = name + argument
        return entry, text

    def plain(self, slots, defines, values):
        """Each part keeps its own `helper`, under another name."""

        def part(file, name, own):
            amount = own.get("AMOUNT", 1)
            return (
                f"#define AMOUNT {amount}\n#define helper helper_of_{name}\n"
                f'#include "{file}"\n#undef helper\n#undef AMOUNT\n#undef HELPER_H\n'
            )

        text = f'#include <cstdio>\n#define DIM {defines.get("DIM", 2)}\n#include "common.cuh"\n'
        for name, entry, _ in slots:
            text += part(f"{name}.cuh", name, entry["options"]["defines"])
            impl = entry["impl"].replace("$op", str(values["op"]))
            arguments = "x, point" if "point" in entry["signature"] else "x"
            head = entry["signature"].replace("(", f" {name}(", 1)
            text += f"__device__ {head} {{ return {impl}({arguments}); }}\n"
        text += part("kernels.cu", "kernels", defines) + '#include "linked.cu"\n'
        text += f"int main() {{\n  unsigned* out;\n  unsigned seen[{WORDS}], value = 1234;\n"
        text += "  cudaMalloc(&out, 1024);\n  cudaMemset(out, 0, 1024);\n"
        for variable in self.variables:
            if variable.host_sets:
                text += f"  cudaMemcpyToSymbol({variable.name}, &value, 4);\n"
        for name in self.program.launches:
            text += f"  {name}<{self.program.requests[name].get('n', 1)}><<<1, 1, 512>>>(out);\n"
        text += "  if (cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDeviceToHost)) return 1;\n"
        return (
            text + '  for (unsigned word : seen) printf("%u ", word);\n  return value != 1234;\n}\n'
        )


def generate(seed):
    return Writer(seed).write()
