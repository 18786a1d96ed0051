// DEFINE: %{schedule} = ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-schedule
// RUN: %{schedule}='triple=x86_64-linux-gnu cpu=znver4' | FileCheck %s --check-prefix=VNNI
// RUN: %{schedule}='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s --check-prefix=AVX2

!x = tensor<1x64x!quant.uniform<i8:f32:{0:1, 1:32}, {{0.5, 0.25}}>>
!w = tensor<768x64x!quant.uniform<i4:f32:{0:768, 1:32}, {{0.5, 0.25}}>>

// One row reads a vector from each stream.
// VNNI: {{ columns = 64 :.*}} dot = "vpdpbusd", {{.*}} prefetch = {{[1-9].*}} streams = 4
// AVX2: {{ columns = 32 :.*}} dot = "pmaddubsw", {{.*}} prefetch = {{[1-9].*}} streams = 4
func.func @one_row_reads_all_streams(%bytes: !x) -> tensor<1x768xf32> {
  %x = quant.dcast %bytes : !x to tensor<1x64xf32>
  %bits = arith.constant dense<-3> : tensor<768x64xi4>
  %w = quant.scast %bits : tensor<768x64xi4> to !w
  %y = ref.fully_connected %x, %w {transpose_weights} : (tensor<1x64xf32>, !w) -> tensor<1x768xf32>
  return %y : tensor<1x768xf32>
}
