// RUN: ref-opt %s --ref-share-threads | FileCheck %s --implicit-check-not=omp.parallel --implicit-check-not=scf.parallel

func.func private @kernel(index)

// The first loop ends in a barrier. The last leaves that to the region's end.
// CHECK-LABEL: @a_run_shares_one_region
// CHECK: arith.addi
// CHECK: %[[TWO:.*]] = arith.index_cast{{.*}} %c2
// CHECK: omp.parallel num_threads(%[[TWO]] :
// CHECK: omp.wsloop {
// CHECK: call @kernel
// CHECK: omp.wsloop nowait {
// CHECK: call @kernel
func.func @a_run_shares_one_region(%offset: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  %address = arith.addi %offset, %c1 : index
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%address) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @a_serial_call_ends_the_run
// CHECK: omp.parallel
// CHECK: omp.terminator
// CHECK: call @kernel(%c0)
// CHECK: omp.parallel
func.func @a_serial_call_ends_the_run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  func.call @kernel(%c0) : (index) -> ()
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  return
}
