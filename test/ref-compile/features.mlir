// --mattr adds features to a CPU's, or takes them away.

// DEFINE: %{asm} = ref-compile %s -o - --emit asm
// RUN: %{asm} --triple wasm32-unknown-unknown | not grep f32x4
// RUN: %{asm} --triple wasm32-unknown-unknown --mattr +simd128 | grep f32x4.mul
// RUN: %{asm} --triple x86_64-linux-gnu --mattr +avx2,+fma | grep 'vfmadd.*ymm'
// RUN: %{asm} --triple x86_64-linux-gnu --cpu znver4 --mattr=-avx512f > %t
// RUN: grep 'vfmadd.*ymm' %t && not grep zmm %t
// RUN: ref-opt %s --ref-to-llvm="triple=x86_64-linux-gnu mattr=+avx2" | grep 'vector<8xf32>'
// RUN: %if x86_64-host %{ ref-runner %s --check --mattr=-avx %}

// RUN: ref-compile %source/examples/seven-segment.mlir --triple wasm32-unknown-unknown --mattr +simd128 -o %t.o
// RUN: llvm-nm %t.o | grep 'T model_plan'

func.func @main(%a: tensor<8x32xf32>, %b: tensor<32x64xf32>) -> tensor<8x64xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<8x32xf32>, tensor<32x64xf32>) -> tensor<8x64xf32>
  return %c : tensor<8x64xf32>
}
