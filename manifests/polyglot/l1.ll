; The Manhattan distance, one coordinate at a time.
declare float @llvm.fabs.f32(float)

define float @l1(float %sum, float %a, float %b) {
  %difference = fsub float %a, %b
  %size = call float @llvm.fabs.f32(float %difference)
  %total = fadd float %sum, %size
  ret float %total
}
