package debughttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/go-synchronized/synchronized/debughttp"
)

func ExampleHandler() {
	admin := http.NewServeMux()
	admin.Handle("/debug/locks", debughttp.Handler())

	response := httptest.NewRecorder()
	admin.ServeHTTP(response, httptest.NewRequest("GET", "/debug/locks?format=json", nil))
	fmt.Println(response.Code, response.Header().Get("Content-Type"))
	// Output: 200 application/json
}
