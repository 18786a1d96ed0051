// RUN: ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-schedule='triple=x86_64-linux-gnu cpu=haswell threads=2' \
// RUN:   --verify-diagnostics

!t = tensor<64x64xf32>
!q = tensor<64x64x!quant.uniform<i8:f32, 0.5>>

func.func @too_many_registers(%a: !t) -> !t {
  // expected-error @+1 {{no such tile fits the 16 vector registers of haswell}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {rows = 8, columns = 32}} : (!t, !t) -> !t
  return %c : !t
}

func.func @part_of_a_vector(%a: !t) -> !t {
  // expected-error @+1 {{columns must fill whole vectors}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {lanes = 8, columns = 12, lanes_along_k = false}} : (!t, !t) -> !t
  return %c : !t
}

func.func @vectors_too_wide(%a: !t) -> !t {
  // expected-error @+1 {{lanes is 16, but haswell has 4, 8}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {lanes = 16}} : (!t, !t) -> !t
  return %c : !t
}

func.func @dot_of_another_cpu(%a: !q) -> !q {
  // expected-error @+1 {{dot is "vpdpbusd", but for these types haswell has "pmaddwd", "mla"}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {dot = "vpdpbusd"}} : (!q, !q) -> !q
  return %c : !q
}

func.func @dot_of_other_types(%a: !t) -> !t {
  // expected-error @+1 {{dot is "pmaddwd", but for these types haswell has "fma"}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {dot = "pmaddwd"}} : (!t, !t) -> !t
  return %c : !t
}

func.func @packed_along_k(%a: !t) -> !t {
  // expected-error @+1 {{lanes along K read the rhs unpacked}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {lanes_along_k = true, pack = true}} : (!t, !t) -> !t
  return %c : !t
}

func.func @widened_floats(%a: !t) -> !t {
  // expected-error @+1 {{widen_packed needs 8-bit weights}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {widen_packed = true}} : (!t, !t) -> !t
  return %c : !t
}

func.func @uneven_streams(%a: !t) -> !t {
  // expected-error @+1 {{unroll must be a multiple of splits and of streams}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {unroll = 3, streams = 2}} : (!t, !t) -> !t
  return %c : !t
}

func.func @blocks_of_lanes_along_k(%a: !t) -> !t {
  // expected-error @+1 {{block_depth needs one row of columns}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {block_depth = 16, lanes_along_k = true}} : (!t, !t) -> !t
  return %c : !t
}

func.func @pairs_of_floats(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-error @+1 {{paired_groups is for "pmaddubsw"}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {paired_groups = true}} : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}

func.func @too_few_spares(%a: !q) -> !q {
  %bits = arith.constant dense<100> : tensor<64x64xi8>
  %w = quant.scast %bits : tensor<64x64xi8> to !q
  // expected-error @+1 {{these weights need 16}}
  %c = ref.batch_matmul %a, %w {ref.schedule = {dot = "pmaddubsw", spare_groups = 15}} : (!q, !q) -> !q
  return %c : !q
}

func.func @few_rows_without_a_limit(%a: !t) -> !t {
  // expected-error @+1 {{each of few_rows needs most_rows}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {few_rows = [{rows = 1}]}} : (!t, !t) -> !t
  return %c : !t
}

func.func @too_many_threads(%a: !t) -> !t {
  // expected-error @+1 {{the schedule has threads = 3, but the program is compiled for 2}}
  %c = ref.batch_matmul %a, %a {ref.schedule = {threads = 3}} : (!t, !t) -> !t
  return %c : !t
}

func.func @tile_without_a_product(%p: tensor<8xi1>, %q: tensor<8xi1>) -> tensor<8xi1> {
  // expected-error @+1 {{this op is not a product}}
  %r = ref.logical_binary and %p, %q {ref.schedule = {rows = 2}} : (tensor<8xi1>, tensor<8xi1>) -> tensor<8xi1>
  return %r : tensor<8xi1>
}

#all = affine_map<(i) -> (i)>
#halved = affine_map<(i) -> (i floordiv 2)>
func.func @lanes_without_vectors(%x: memref<4xf32>, %y: memref<8xf32>) {
  // expected-error @+1 {{this op can run only in scalar loops}}
  linalg.generic {indexing_maps = [#halved, #all], iterator_types = ["parallel"], ref.schedule = {lanes = 4}}
      ins(%x : memref<4xf32>) outs(%y : memref<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  return
}
