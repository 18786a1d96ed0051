// DEFINE: %{schedule} = ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-schedule
// RUN: %{schedule}='triple=x86_64-linux-gnu cpu=znver4' | FileCheck %s --check-prefix=VNNI
// RUN: %{schedule}='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s --check-prefix=AVX2

!x = tensor<1x64x!quant.uniform<i8:f32:{0:1, 1:32}, {{0.5, 0.25}}>>
!w = tensor<768x64x!quant.uniform<i4:f32:{0:768, 1:32}, {{0.5, 0.25}}>>

// A turn reads at most 1 KiB, of which a column takes 20 bytes. Only the dot
// that takes many instructions for a line needs prefetching.
// VNNI: {{ columns = (16|32|48) :.*}} dot = "vpdpbusd", {{.*}} prefetch = 0 :
// AVX2: {{ columns = (8|16|24|32|40|48) :.*}} dot = "pmaddubsw", {{.*}} prefetch = {{[1-9]}}
func.func @one_row_reads_narrow_panels(%bytes: !x) -> tensor<1x768xf32> {
  %x = quant.dcast %bytes : !x to tensor<1x64xf32>
  %bits = arith.constant dense<-3> : tensor<768x64xi4>
  %w = quant.scast %bits : tensor<768x64xi4> to !w
  %y = ref.fully_connected %x, %w {transpose_weights} : (tensor<1x64xf32>, !w) -> tensor<1x768xf32>
  return %y : tensor<1x768xf32>
}
