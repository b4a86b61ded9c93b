package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
)

func TestEveryTransferIsCountedAndNoMoneyIsLost(t *testing.T) {
	var out strings.Builder
	if err := run(&out, 3, 7, 5000); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	var moved, refused, timedOut int
	if _, err := fmt.Sscanf(lines[1], "%d moved, %d refused for lack of funds, %d", &moved, &refused, &timedOut); err != nil {
		t.Fatal(err)
	}
	if moved == 0 || moved+refused+timedOut != 5000 || !strings.Contains(lines[2], "still 3000") {
		t.Errorf("unexpected output:\n%s", &out)
	}
}

func TestAPaymentWaitsForFundsUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := new(account), new(account)
		if moved, err := payWhenFunded(from, to, 5); moved || err != nil {
			t.Errorf("from an empty account: moved %v, error %v", moved, err)
		}
		go func() {
			synctest.Wait()
			from.deposit(5)
		}()
		if moved, err := payWhenFunded(from, to, 5); !moved || err != nil || to.balance != 5 {
			t.Errorf("after a deposit: moved %v, error %v, balance %d", moved, err, to.balance)
		}
	})
}

func TestBadNumbersAreNamed(t *testing.T) {
	for flag, err := range map[string]error{
		"-accounts": validate(1, 1, 1), "-workers": validate(2, 0, 1), "-transfers": validate(2, 1, -1),
	} {
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("bad %s: got %v", flag, err)
		}
	}
}
