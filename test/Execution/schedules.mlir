// Layouts of the lanes that only some sizes are given, written out here.

// RUN: %each_way ref-runner %s --entry rows_share_a_vector \
// RUN:   --input 3x2xf32=1,2,3,4,5,6 --input 2x2xf32=1,10,100,1000 \
// RUN:   --expect 3x2xf32=201,2010,403,4030,605,6050 --expect 3x2xf32=21,2100,43,4300,65,6500
func.func @rows_share_a_vector(%a: tensor<3x2xf32>, %b: tensor<2x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %0 = ref.batch_matmul %a, %b {ref.schedule = {rows_per_vector = 2}}
      : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = ref.batch_matmul %a, %b {transpose_rhs, ref.schedule = {rows_per_vector = 2}}
      : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}

// RUN: %each_way ref-runner %s --entry lanes_share_a_column --input 1x5xf32=1,10,100,1000,10000 \
// RUN:   --input 3x5xf32=1,2,3,4,5,6,7,8,9,0,1,1,1,1,1 \
// RUN:   --expect 1x3xf32=54321,9876,11111 --expect 1x3xf32=54321,9876,11111
func.func @lanes_share_a_column(%a: tensor<1x5xf32>, %b: tensor<3x5xf32>) -> (tensor<1x3xf32>, tensor<1x3xf32>) {
  %0 = ref.batch_matmul %a, %b {transpose_rhs, ref.schedule = {lanes_per_column = 2}}
      : (tensor<1x5xf32>, tensor<3x5xf32>) -> tensor<1x3xf32>
  %1 = ref.batch_matmul %a, %b {transpose_rhs, ref.schedule = {lanes_per_column = 4}}
      : (tensor<1x5xf32>, tensor<3x5xf32>) -> tensor<1x3xf32>
  return %0, %1 : tensor<1x3xf32>, tensor<1x3xf32>
}

// Each row starts at another place in a cache line.
// RUN: ref-runner %s --entry past_the_cache --check --output %t.npy
// RUN: ref-compile %s --entry past_the_cache --triple x86_64-linux-gnu --cpu haswell --emit asm -o - \
// RUN:   | FileCheck %s
// CHECK: vmovnt
// CHECK: {{lock|mfence}}
func.func @past_the_cache(%p: tensor<5x333xi1>, %q: tensor<333xi1>) -> tensor<5x333xi1> {
  %r = ref.logical_binary xor %p, %q {ref.schedule = {bypass_cache = true}}
      : (tensor<5x333xi1>, tensor<333xi1>) -> tensor<5x333xi1>
  return %r : tensor<5x333xi1>
}

// RUN: %each_way ref-runner %s --entry ways_through_k --input 2x5xf32=1,10,100,1000,10000,0,0,0,0,1 \
// RUN:   --input 5x2xf32=1,6,2,7,3,8,4,9,5,0 \
// RUN:   --expect 2x2xf32=54321,9876,5,0 --expect 2x2xf32=54321,9876,5,0
func.func @ways_through_k(%a: tensor<2x5xf32>, %b: tensor<5x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %0 = ref.batch_matmul %a, %b {ref.schedule = {block_depth = 2, pack = true}}
      : (tensor<2x5xf32>, tensor<5x2xf32>) -> tensor<2x2xf32>
  %1 = ref.batch_matmul %a, %b {ref.schedule = {steps_per_load = 4}}
      : (tensor<2x5xf32>, tensor<5x2xf32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xf32>
}

// Each count of rows takes another kernel, or another last tile.
// DEFINE: %{rows} = ref-runner %s --entry any_rows --no-specialize --check --output %t.npy --input-shape 40x40 --input-shape
// RUN: %{rows} 1x40 && %{rows} 3x40 && %{rows} 5x40 && %{rows} 26x40
func.func @any_rows(%w: tensor<40x40xf32>, %x: tensor<?x40xf32>) -> tensor<?x40xf32> {
  %y = ref.fully_connected %x, %w {transpose_weights} : (tensor<?x40xf32>, tensor<40x40xf32>) -> tensor<?x40xf32>
  return %y : tensor<?x40xf32>
}
