// DEFINE: %{cpu} = triple=x86_64-linux-gnu cpu=haswell
// DEFINE: %{check} = ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-schedule='%{cpu} threads=4' \
// DEFINE:   --ref-pack-constants --ref-bind-buffers --ref-bufferize --ref-schedule='%{cpu} threads=4' \
// DEFINE:   --mlir-elide-resource-strings-if-larger=8 | FileCheck %s
// RUN: %{check} -DLANES=8 -DKEYS='spread_columns = true'
// REDEFINE: %{cpu} = triple=x86_64-linux-gnu cpu=znver4
// RUN: %{check} -DLANES=16 -DKEYS='prefetch = 4096'
// REDEFINE: %{cpu} = triple=aarch64-linux-gnu
// RUN: %{check} -DLANES=4 -DKEYS='spread_columns = true'

!large = tensor<512x512xf32>

// CHECK-LABEL: @large_fills_the_vectors_and_the_threads
// CHECK: lanes = [[LANES]] : {{.*}} pack = true, {{.*}} threads = 4 :
func.func @large_fills_the_vectors_and_the_threads(%x: !large) -> !large {
  %w = arith.constant dense<1.0> : !large
  %y = ref.fully_connected %x, %w : (!large, !large) -> !large
  return %y : !large
}

// CHECK-LABEL: @few_rows_fetch_weights_ahead
// CHECK: prefetch_block = true
func.func @few_rows_fetch_weights_ahead(%x: tensor<24x512xf32>) -> tensor<24x8448xf32> {
  %w = arith.constant dense<1.0> : tensor<512x8448xf32>
  %y = ref.fully_connected %x, %w : (tensor<24x512xf32>, tensor<512x8448xf32>) -> tensor<24x8448xf32>
  return %y : tensor<24x8448xf32>
}

// CHECK-LABEL: @grouped_heads_read_their_keys_in_place
// CHECK: lanes_along_k = true, {{.*}} pack = false
func.func @grouped_heads_read_their_keys_in_place(%q: tensor<3x3x64xf32>, %k: tensor<3x?x64xf32>)
    -> tensor<3x3x?xf32> {
  %s = ref.batch_matmul %q, %k {transpose_rhs} : (tensor<3x3x64xf32>, tensor<3x?x64xf32>) -> tensor<3x3x?xf32>
  return %s : tensor<3x3x?xf32>
}

// CHECK-LABEL: @so_do_seven_heads
// CHECK: lanes_along_k = true, {{.*}} pack = false
func.func @so_do_seven_heads(%q: tensor<7x64xf32>, %k: tensor<?x64xf32>) -> tensor<7x?xf32> {
  %s = ref.batch_matmul %q, %k {transpose_rhs} : (tensor<7x64xf32>, tensor<?x64xf32>) -> tensor<7x?xf32>
  return %s : tensor<7x?xf32>
}

// Sixteen would be too many, so AVX-512 fetches one stream ahead.
// CHECK-LABEL: @one_head_reads_its_keys_as_streams
// CHECK: [[KEYS]]
func.func @one_head_reads_its_keys_as_streams(%q: tensor<1x64xf32>, %k: tensor<?x64xf32>) -> tensor<1x?xf32> {
  %s = ref.batch_matmul %q, %k {transpose_rhs} : (tensor<1x64xf32>, tensor<?x64xf32>) -> tensor<1x?xf32>
  return %s : tensor<1x?xf32>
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

// CHECK-LABEL: @long_k_is_blocked
// CHECK: block_depth = {{[1-9]}}
func.func @long_k_is_blocked(%a: tensor<64x65536xf32>, %b: tensor<65536x64xf32>) -> tensor<64x64xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<64x65536xf32>, tensor<65536x64xf32>) -> tensor<64x64xf32>
  return %c : tensor<64x64xf32>
}

// CHECK-LABEL: @one_of_unknown_rows_packs_nothing
// CHECK: few_rows = [{{[{][^}]*}} most_rows = 1 : i64, pack = false
func.func @one_of_unknown_rows_packs_nothing(%a: tensor<?x512xf32>, %b: !large) -> tensor<?x512xf32> {
  %c = ref.batch_matmul %a, %b {transpose_rhs} : (tensor<?x512xf32>, !large) -> tensor<?x512xf32>
  return %c : tensor<?x512xf32>
}

// CHECK-LABEL: @few_queries_have_few_keys
// CHECK-NOT: few_rows
// CHECK: return
func.func @few_queries_have_few_keys(%share: f32, %values: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %zero = arith.constant 0 : index
  %length = tensor.dim %values, %zero : tensor<?x64xf32>
  %empty = tensor.empty(%length, %length) : tensor<?x?xf32>
  %shares = linalg.fill ins(%share : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = ref.batch_matmul %shares, %values : (tensor<?x?xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}

!bytes = !quant.uniform<i8:f32, 0.5:3>
// CHECK-LABEL: @one_row_of_bytes_packs_nothing
// CHECK: lanes_along_k = false, {{.*}} pack = false
func.func @one_row_of_bytes_packs_nothing(%a: tensor<1x512x!bytes>, %b: tensor<512x64x!bytes>) -> tensor<1x64xi32> {
  %c = ref.batch_matmul %a, %b : (tensor<1x512x!bytes>, tensor<512x64x!bytes>) -> tensor<1x64xi32>
  return %c : tensor<1x64xi32>
}

// CHECK-LABEL: @tiny_unknown_rows_get_a_low_tile
// CHECK: few_rows = [{{.*}}], {{.*}} rows = {{[1-8]}} :
func.func @tiny_unknown_rows_get_a_low_tile(%a: tensor<9x?x8xf32>, %b: tensor<9x8x8xf32>) -> tensor<9x?x8xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<9x?x8xf32>, tensor<9x8x8xf32>) -> tensor<9x?x8xf32>
  return %c : tensor<9x?x8xf32>
}
