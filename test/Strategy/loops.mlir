// RUN: ref-opt %s --ref-schedule='triple=x86_64-linux-gnu cpu=haswell threads=4' | FileCheck %s

!large = memref<4194304xf32>

// CHECK-LABEL: @large_fills_the_vectors_and_the_threads
// CHECK: {bypass_cache = true, lanes = {{8|16|32|64}} : i64, threads = 4 : i64}
func.func @large_fills_the_vectors_and_the_threads(%x: !large, %y: !large) {
  linalg.add ins(%x, %x : !large, !large) outs(%y : !large)
  return
}

// CHECK-LABEL: @small_gets_no_threads
// CHECK: threads = 1 :
func.func @small_gets_no_threads(%x: memref<64xf32>, %y: memref<64xf32>) {
  linalg.exp ins(%x : memref<64xf32>) outs(%y : memref<64xf32>)
  return
}

// Threads that shared one sum would change its bits.
// CHECK-LABEL: @one_sum_gets_vectors_but_no_threads
// CHECK: {lanes = {{8|16|32|64}} : i64, threads = 1 : i64}
func.func @one_sum_gets_vectors_but_no_threads(%x: !large, %y: memref<f32>) {
  linalg.dot ins(%x, %x : !large, !large) outs(%y : memref<f32>)
  return
}

// Fusion is still to come, and would stop at a schedule.
// CHECK-LABEL: @tensors_wait
// CHECK-NOT: ref.schedule
func.func @tensors_wait(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = linalg.exp ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}
