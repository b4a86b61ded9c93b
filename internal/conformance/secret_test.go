package conformance_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/debughttp"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// showingKeys returns a Keyed whose keys are no secrets.
func showingKeys[K comparable]() *synchronized.Keyed[K] {
	keyed := new(synchronized.Keyed[K])
	keyed.SetClass(synchronized.NewClass("", synchronized.ClassOptions{ShowKeys: true}))
	return keyed
}

type token string

const secret token = "sk_live_ALICE"

// everyText has a call stall on the secret key, and returns all that then names a lock.
func everyText(t *testing.T, keyed *synchronized.Keyed[token], check bool) map[string]string {
	in := diagnose(t, synchronized.Diagnostics{Check: check, Stalls: true, Profile: true, StallAfter: soon})
	page := func(query string) string {
		w := httptest.NewRecorder()
		debughttp.Handler().ServeHTTP(w, httptest.NewRequest("GET", "/"+query, nil))
		return w.Body.String()
	}
	keyed.Lock(secret)
	waiter := locktest.Go(t, func() { keyed.Do(secret, nothing) }).Blocks()
	r := in.await(synchronized.Stall)
	texts := map[string]string{
		"report": r.String(), "parties": fmt.Sprint(r.Parties), "dump": dump(t), "page": page(""), "JSON": page("?format=json"),
	}
	keyed.Unlock(secret)
	waiter.Wait()

	var zipped bytes.Buffer
	locktest.Is(t, synchronized.WriteProfile(&zipped), nil)
	unzipped, err := gzip.NewReader(&zipped)
	locktest.Is(t, err, nil)
	profile, err := io.ReadAll(unzipped)
	locktest.Is(t, err, nil)
	texts["profile"] = string(profile)
	return texts
}

func TestG9_KeysAreSecretUnlessTheirClassShowsThem(t *testing.T) {
	for _, check := range []bool{false, true} {
		t.Run(fmt.Sprint("hidden,Check=", check), func(t *testing.T) {
			for where, text := range everyText(t, new(synchronized.Keyed[token]), check) {
				locktest.Equal(t, "whether the key is in the "+where, strings.Contains(text, "ALICE"), false)
				locktest.Equal(t, "whether its digest is in the "+where, strings.Contains(text, names.Digest(secret)), true)
			}
		})
		t.Run(fmt.Sprint("shown,Check=", check), func(t *testing.T) {
			for where, text := range everyText(t, showingKeys[token](), check) {
				locktest.Equal(t, "whether the key is in the "+where, strings.Contains(text, string(secret)), true)
			}
		})
	}
}

func TestG9_AnOrderReportHasNoKey(t *testing.T) {
	in := checked(t)
	keyed := new(synchronized.Keyed[token])
	a, b := keyLock[token]{keyed, secret}, keyLock[token]{keyed, "sk_live_BOB"}
	nestLocks(a, b)
	nestLocks(b, a)
	text := in.only(synchronized.OrderInversion).String()
	wantText(t, text, names.Digest(a.key), names.Digest(b.key))
	locktest.Equal(t, "whether it has a key", strings.Contains(text, "sk_live"), false)
}

func TestG9_EachProcessHasItsOwnDigests(t *testing.T) {
	digests := func() string { return names.Digest(secret) + " " + names.Digest(7) }
	output, parent := locktest.Isolated(t, func() { fmt.Println(digests()) })
	if parent {
		theirs := regexp.MustCompile(`conformance_test\.token#[0-9a-f]{8} int#[0-9a-f]{8}`).FindString(output)
		if theirs == "" || theirs == digests() {
			t.Errorf("this process has %q, and another %q", digests(), theirs)
		}
	}
}
