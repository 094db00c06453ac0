"""Runs the integer PTX of the generated programs on one thread, for machines without a GPU."""

import operator
import re

STEPS = 100_000
COMPARISONS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
OPERATIONS = {
    "mov": lambda a: a,
    "cvta": lambda a: a,
    "not": operator.invert,
    "neg": operator.neg,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << min(b, 64),
    "shr": operator.rshift,
    "min": min,
    "max": max,
    "selp": lambda a, b, c: a if c else b,
    "bfe": lambda a, at, size: (a >> at) & ((1 << size) - 1),
    "bfi": lambda a, b, at, size: b & ~(((1 << size) - 1) << at) | (a & ((1 << size) - 1)) << at,
    "prmt": lambda a, b, c: sum(
        ((a | b << 32) >> 8 * (c >> 4 * i & 7) & 255) << 8 * i for i in range(4)
    ),
}
VARIABLE = re.compile(
    r"\.(?:global|const|shared|local|param)\s(?:[^;=]*?\.align (\d+))?[^;=]*?\.[busf](\d+)\s+"
    r"([\w$]+)(?:\[(\d*)\])?\s*(?:=\s*([^;]*))?$"
)
FUNCTION = re.compile(
    r"\.(entry|func)\s*(\([^)]*\))?\s*([\w$]+)\s*(\([^)]*\))?[^{;]*\{(.*?)\n\}", re.DOTALL
)


class Fault(Exception):
    """What would be an illegal instruction or address, or a hang."""


class Memory:
    """One flat space, in which an object is aligned as much as it asks for and no more."""

    def __init__(self):
        self.bytes, self.end = {}, 4096

    def allocate(self, size, alignment=16):
        address = (self.end // (2 * alignment) + 1) * 2 * alignment + alignment
        self.end = address + size
        self.bytes.update(dict.fromkeys(range(address, self.end), 0))
        return address

    def load(self, address, size):
        if any(address + i not in self.bytes for i in range(size)):
            raise Fault(f"nothing is at the address {address}")
        return sum(self.bytes[address + i] << 8 * i for i in range(size))

    def store(self, address, size, value):
        self.load(address, size)
        self.bytes.update({address + i: value >> 8 * i & 255 for i in range(size)})


def typed(value, suffix):
    bits = 1 if suffix == "pred" else int(suffix[1:])
    value &= (1 << bits) - 1
    return value - (1 << bits) if suffix[0] == "s" and value >> (bits - 1) else value


class Library:
    def __init__(self, ptx, memory):
        self.memory, self.symbols, self.functions, self.steps = memory, {}, {}, 0
        ptx = re.sub(r"//.*", "", ptx)
        for kind, result, name, parameters, body in FUNCTION.findall(ptx):
            self.symbols[name] = memory.allocate(1)
            body = re.sub(r"(\$\w+):", r"\1:;", body)
            statements = [re.sub(r"^[{}\s]+", "", each).strip() for each in body.split(";")]
            names = [re.findall(r"(\w+)(?:\[\d+\])?\s*[,)]", each) for each in (result, parameters)]
            self.functions[name] = (kind, *names, [each for each in statements if each])
        rest = [VARIABLE.search(each.strip()) for each in FUNCTION.sub("", ptx).split(";")]
        for variable in filter(None, rest):
            self.declare(variable, self.symbols)

    def declare(self, variable, scope):
        alignment, bits, name, length, values = variable.groups()
        size = int(bits) // 8
        count = 512 if length == "" else int(length or 1)
        scope[name] = self.memory.allocate(size * count, int(alignment or size))
        for i, text in enumerate(values.strip("{} ").split(",") if values else []):
            value = self.value(re.sub(r"generic|[()]", "", text), scope)
            self.memory.store(scope[name] + i * size, size, value)

    def value(self, text, scope):
        total = 0
        for term in text.strip("[] \n\t").split("+"):
            known = scope.get(term, self.symbols.get(term))
            total += (
                known if known is not None else 0 if term[0] == "%" else int(term.rstrip("U"), 0)
            )
        return total

    def named(self, part, kernel=False):
        if kernel:
            return next(n for n, f in self.functions.items() if part in n and f[0] == "entry")
        return next(address for name, address in self.symbols.items() if part in name)

    def launch(self, kernel, out):
        argument = self.memory.allocate(8)
        self.memory.store(argument, 8, out)
        self.call(self.named(kernel, kernel=True), [], [argument])

    def call(self, name, results, arguments):
        if name == "malloc":
            size = self.memory.load(arguments[0], 8)
            return self.memory.store(results[0], 8, self.memory.allocate(size))
        _, result_names, parameter_names, statements = self.functions[name]
        scope = dict(zip(result_names + parameter_names, results + arguments, strict=True))
        at = 0
        while at < len(statements):
            statement, at, self.steps = statements[at], at + 1, self.steps + 1
            if self.steps > STEPS:
                raise Fault("the kernel does not end")
            if guard := re.match(r"@(!?)(\S+)\s+(.*)", statement, re.DOTALL):
                if bool(scope.get(guard[2])) == bool(guard[1]):
                    continue
                statement = guard[3]
            if statement == "ret":
                break
            if statement.startswith("bra"):
                at = statements.index(statement.split()[1] + ":")
            elif statement[0] == "." and (variable := VARIABLE.match(statement)):
                self.declare(variable, self.symbols if ".shared" in statement else scope)
            elif statement[0] not in ".$" and ".callprototype" not in statement:
                self.execute(statement, scope)
        return None

    def execute(self, statement, scope):
        operation, _, rest = statement.replace("\t", " ").replace("\n", " ").partition(" ")
        base, *suffixes = operation.split(".")
        operands = [each.strip() for each in re.findall(r"\s*(\{[^}]*\}|\([^)]*\)|[^,]+),?", rest)]
        if base == "call":
            return self.execute_call(operands, scope)
        if base not in (*OPERATIONS, "ld", "st", "atom", "red", "cvt", "setp"):
            raise Fault(f"cannot run '{statement}'")
        kind = suffixes[-1]
        names = [re.findall(r"[^\s{},]+", each) for each in operands]
        if base in ("ld", "st", "atom", "red"):
            size = int(kind[1:]) // 8
            address = self.value(operands[base in ("ld", "atom")], scope)
            for i, name in enumerate(names[-1] if base != "ld" else names[0]):
                old = typed(self.memory.load(address + i * size, size), kind)
                if base != "ld":
                    new = self.value(name, scope) + (0 if base == "st" else old)
                    self.memory.store(address + i * size, size, new)
                if base in ("ld", "atom"):
                    scope[names[0][i]] = old
            return None
        values = [self.value(each, scope) for each in operands[1:]]
        if base == "setp":
            compare = getattr(operator, COMPARISONS.get(suffixes[0], suffixes[0]))
            result, kind = compare(*(typed(each, kind) for each in values)), "pred"
        elif base == "cvt":
            result, kind = typed(values[0], kind), suffixes[-2]
        else:
            values[:2] = [typed(each, kind) for each in values[:2]]
            result = OPERATIONS[base](*values) >> (int(kind[1:]) if "hi" in suffixes else 0)
            kind = f"{kind[0]}{2 * int(kind[1:])}" if "wide" in suffixes else kind
        scope[operands[0]] = typed(int(result), kind)
        return None

    def execute_call(self, operands, scope):
        results = operands.pop(0) if operands[0].startswith("(") else ""
        name = operands[0]
        if name.startswith("%"):
            targets = [each for each in self.functions if self.symbols[each] == scope[name]]
            if not targets:
                raise Fault("it calls a function that its link does not hold")
            name = targets[0]
        lists = [[scope[n] for n in re.findall(r"\w+", each)] for each in (results, operands[1])]
        self.call(name, *lists)
