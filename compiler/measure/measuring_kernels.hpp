// The two kernels that measuring needs, as PTX, which any driver compiles.
#pragma once

namespace kernpack::compiler {

inline constexpr const char* measuring_kernels = R"(
.version 7.0
.target sm_52
.address_size 64

// Lowers *first to the position of each element in which a and b differ. With a tolerance they are
// floating-point numbers: those of up to two bytes are looked up in a table of floats, and two agree
// if both are NaN, or if |a - b| < tolerance * (min(|a|, |b|) + scale).
.visible .entry kernpack_compare(.param .u64 a, .param .u64 b, .param .u64 count, .param .u64 width,
    .param .u64 table, .param .f64 tolerance, .param .f64 scale, .param .u64 first)
{
  .reg .pred %w<4>, %p, %q;
  .reg .b32 %r<3>;
  .reg .b64 %a, %b, %count, %width, %table, %first, %i, %step, %at, %x, %y;
  .reg .f32 %f;
  .reg .f64 %tolerance, %scale, %u, %v, %gap;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %count, [count];
  ld.param.u64 %width, [width];
  ld.param.u64 %table, [table];
  ld.param.f64 %tolerance, [tolerance];
  ld.param.f64 %scale, [scale];
  ld.param.u64 %first, [first];
  setp.eq.u64 %w0, %width, 1;
  setp.eq.u64 %w1, %width, 2;
  setp.eq.u64 %w2, %width, 4;
  setp.eq.u64 %w3, %width, 8;
  mov.u32 %r0, %ntid.x;
  mov.u32 %r1, %nctaid.x;
  mul.wide.u32 %step, %r0, %r1;
  mov.u32 %r1, %ctaid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r0, %r0, %r1, %r2;
  cvt.u64.u32 %i, %r0;
element:
  setp.ge.u64 %p, %i, %count;
  @%p ret;
  mad.lo.u64 %at, %i, %width, %a;
  @%w0 ld.global.u8 %x, [%at];
  @%w1 ld.global.u16 %x, [%at];
  @%w2 ld.global.u32 %x, [%at];
  @%w3 ld.global.u64 %x, [%at];
  mad.lo.u64 %at, %i, %width, %b;
  @%w0 ld.global.u8 %y, [%at];
  @%w1 ld.global.u16 %y, [%at];
  @%w2 ld.global.u32 %y, [%at];
  @%w3 ld.global.u64 %y, [%at];
  setp.eq.u64 %p, %x, %y;
  @%p bra next;
  setp.eq.f64 %p, %tolerance, 0d0000000000000000;
  @%p bra differs;
  mov.b64 %u, %x;
  mov.b64 %v, %y;
  @%w3 bra numbers;
  @%w2 bra floats;
  mad.lo.u64 %at, %x, 4, %table;
  ld.global.u32 %x, [%at];
  mad.lo.u64 %at, %y, 4, %table;
  ld.global.u32 %y, [%at];
floats:
  cvt.u32.u64 %r0, %x;
  mov.b32 %f, %r0;
  cvt.f64.f32 %u, %f;
  cvt.u32.u64 %r0, %y;
  mov.b32 %f, %r0;
  cvt.f64.f32 %v, %f;
numbers:
  setp.nan.f64 %q, %u, %u;
  setp.nan.and.f64 %p, %v, %v, %q;
  setp.eq.or.f64 %p, %u, %v, %p;
  @%p bra next;
  sub.f64 %gap, %u, %v;
  abs.f64 %gap, %gap;
  abs.f64 %u, %u;
  abs.f64 %v, %v;
  min.f64 %u, %u, %v;
  add.f64 %u, %u, %scale;
  mul.f64 %u, %u, %tolerance;
  setp.lt.f64 %p, %gap, %u;
  @%p bra next;
differs:
  red.global.min.u64 [%first], %i;
  ret;
next:
  add.u64 %i, %i, %step;
  bra element;
}

// Holds the stream until *open is set, for at least 30 microseconds and at most 50 milliseconds.
// Writes the cycles and the nanoseconds that have passed.
.visible .entry kernpack_gate(.param .u64 open, .param .u64 passed)
{
  .reg .pred %p;
  .reg .b64 %open, %passed, %start, %time, %first, %cycles, %flag;
  ld.param.u64 %open, [open];
  ld.param.u64 %passed, [passed];
  mov.u64 %start, %globaltimer;
  mov.u64 %first, %clock64;
wait:
  mov.u64 %time, %globaltimer;
  mov.u64 %cycles, %clock64;
  sub.u64 %time, %time, %start;
  setp.ge.u64 %p, %time, 50000000;
  @%p bra done;
  setp.lt.u64 %p, %time, 30000;
  @%p bra wait;
  ld.volatile.u64 %flag, [%open];
  setp.eq.u64 %p, %flag, 0;
  @%p bra wait;
done:
  sub.u64 %cycles, %cycles, %first;
  st.u64 [%passed], %cycles;
  st.u64 [%passed+8], %time;
  ret;
}
)";

}  // namespace kernpack::compiler
