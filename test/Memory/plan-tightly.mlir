// RUN: ref-opt %s --ref-plan-workspace | FileCheck %s --check-prefix=SLOTS
// RUN: ref-opt %s --ref-plan-workspace=tight | FileCheck %s --check-prefix=TIGHT

// Two small temporaries fit where a large one was, so the first two set the size.
// SLOTS: workspace = 959
// TIGHT: workspace = 703
func.func @main(%workspace: memref<i8>) attributes {ref.interface = {type = () -> ()}} {
  %large = memref.alloc() : memref<512xi8>
  %kept = memref.alloc() : memref<128xi8>
  func.call @use(%large, %kept) : (memref<512xi8>, memref<128xi8>) -> ()
  %left = memref.alloc() : memref<256xi8>
  %right = memref.alloc() : memref<256xi8>
  func.call @more(%left, %right, %kept) : (memref<256xi8>, memref<256xi8>, memref<128xi8>) -> ()
  return
}
func.func private @use(memref<512xi8>, memref<128xi8>)
func.func private @more(memref<256xi8>, memref<256xi8>, memref<128xi8>)
