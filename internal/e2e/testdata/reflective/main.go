// This program finds methods by reflection, which makes the linker keep the most.
package main

import (
	"fmt"
	"os"
	"reflect"

	"github.com/go-synchronized/synchronized"
)

func main() {
	fmt.Println(reflect.ValueOf(new(synchronized.Keyed[struct{}])).MethodByName(os.Args[1]).Call(nil))
}
