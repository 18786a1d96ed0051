// RUN: ref-opt %s --convert-ref-to-linalg -o %t
// RUN: ref-opt %t --ref-schedule='triple=x86_64-linux-gnu cpu=haswell threads=4' | FileCheck %s -DLANES=8
// RUN: ref-opt %t --ref-schedule='triple=x86_64-linux-gnu cpu=znver4 threads=4' | FileCheck %s -DLANES=16
// RUN: ref-opt %t --ref-schedule='triple=aarch64-linux-gnu threads=4' | FileCheck %s -DLANES=4

!large = tensor<512x512xf32>

// CHECK-LABEL: @large_fills_the_vectors_and_the_threads
// CHECK: lanes = [[LANES]] : {{.*}} pack = true, {{.*}} threads = 4 :
func.func @large_fills_the_vectors_and_the_threads(%x: !large) -> !large {
  %w = arith.constant dense<1.0> : !large
  %y = ref.fully_connected %x, %w : (!large, !large) -> !large
  return %y : !large
}

// CHECK-LABEL: @small_gets_no_threads
// CHECK: threads = 1 :
func.func @small_gets_no_threads(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c = ref.batch_matmul %a, %a : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}

// CHECK-LABEL: @unknown_size_decides_on_threads_when_run
// CHECK: parallel_work = {{[1-9].*}} threads = 4 :
func.func @unknown_size_decides_on_threads_when_run(%a: tensor<?x512xf32>, %b: !large) -> tensor<?x512xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<?x512xf32>, !large) -> tensor<?x512xf32>
  return %c : tensor<?x512xf32>
}

// CHECK-LABEL: @one_row_is_not_padded
// CHECK: {{ }}rows = 1 :
func.func @one_row_is_not_padded(%x: tensor<1x512xf32>) -> tensor<1x512xf32> {
  %w = arith.constant dense<1.0> : !large
  %y = ref.fully_connected %x, %w : (tensor<1x512xf32>, !large) -> tensor<1x512xf32>
  return %y : tensor<1x512xf32>
}

// CHECK-LABEL: @rhs_read_once_is_not_packed
// CHECK: lanes_along_k = true, {{(.* )?}}pack = false
func.func @rhs_read_once_is_not_packed(%a: tensor<1x512xf32>, %b: !large) -> tensor<1x512xf32> {
  %c = ref.batch_matmul %a, %b {transpose_rhs} : (tensor<1x512xf32>, !large) -> tensor<1x512xf32>
  return %c : tensor<1x512xf32>
}

// CHECK-LABEL: @written_fields_stay
// CHECK: columns = 16 : {{.*}} dot = "fma", {{.*}} rows = 3 : {{.*}} threads = 2 :
func.func @written_fields_stay(%a: !large) -> !large {
  %c = ref.batch_matmul %a, %a {ref.schedule = {rows = 3, columns = 16, threads = 2}} : (!large, !large) -> !large
  return %c : !large
}
