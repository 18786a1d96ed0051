// RUN: ref-opt %s --ref-generate-kernels --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=memref.alloc

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
#schedule = {dot = "fma", lanes = 4, rows = 2, columns = 8, lanes_along_k = false, splits = 1,
             unroll = 1, pack = false, block_rows = 0, block_columns = 8}

// Two rows of two vectors stay in registers for all of K, and only the
// epilogue's values are stored.
// CHECK-LABEL: @tile
// CHECK: :4 = scf.for {{.*}} -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
// CHECK-NOT: store
// CHECK-COUNT-4: vector.fma
// CHECK-NOT: {{vector.fma|store}}
// CHECK: scf.yield
// CHECK-NOT: store
// CHECK: math.absf {{.*}} : vector<
// CHECK: store
func.func private @tile(%a: memref<2x100xf32>, %b: memref<100x8xf32>, %c: memref<2x8xf32>) {
  ref_graph.product {indexing_maps = #maps, ref.schedule = #schedule}
      ins(%a, %b : memref<2x100xf32>, memref<100x8xf32>) outs(%c : memref<2x8xf32>) {
  ^bb0(%x: f32, %w: f32, %out: f32):
    %sum = ref_graph.sum %x, %w : f32, f32 -> f32
    %abs = math.absf %sum : f32
    linalg.yield %abs : f32
  }
  return
}

// -----

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
#schedule = {dot = "fma", lanes = 4, rows = 4, columns = 4, lanes_along_k = false, splits = 1,
             unroll = 1, pack = false, block_rows = 0, block_columns = 4}

// CHECK-LABEL: @edge_tile_is_one_vector_of_one_row
// CHECK-NOT: arith.mulf
// CHECK: vector.fma {{.*}} : vector<4xf32>
// CHECK-NOT: {{vector.fma|arith.mulf}}
// CHECK: return
func.func private @edge_tile_is_one_vector_of_one_row(%a: memref<1x100xf32>, %b: memref<100x3xf32>, %c: memref<1x3xf32>) {
  ref_graph.product {indexing_maps = #maps, ref.schedule = #schedule}
      ins(%a, %b : memref<1x100xf32>, memref<100x3xf32>) outs(%c : memref<1x3xf32>) {
  ^bb0(%x: f32, %w: f32, %out: f32):
    %sum = ref_graph.sum %x, %w : f32, f32 -> f32
    linalg.yield %sum : f32
  }
  return
}

// -----

// CHECK-LABEL: @unknown_size_has_no_scalar_loop
// CHECK-NOT: math.exp {{.*}} : f32
// CHECK-COUNT-2: math.exp {{.*}} : vector<8xf32>
// CHECK-NOT: math.exp {{.*}} : f32
// CHECK: return
func.func private @unknown_size_has_no_scalar_loop(%x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.exp {ref.schedule = {lanes = 8}} ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}

// A vector of i1 would be stored as bits.
// CHECK-LABEL: @booleans_are_bytes
// CHECK: load {{.*}}vector<16xi8>
// CHECK: store {{.*}}vector<16xi8>
func.func private @booleans_are_bytes(%p: memref<16xi1>, %q: memref<16xi1>) {
  linalg.copy {ref.schedule = {lanes = 16}} ins(%p : memref<16xi1>) outs(%q : memref<16xi1>)
  return
}

// -----

func.func private @no_schedule(%x: memref<4xf32>) {
  // expected-error @+1 {{has no complete schedule}}
  linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}
