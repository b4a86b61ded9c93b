package bank

import "testing"

func TestRefund(t *testing.T) {
	customer, shop := &Account{balance: 100}, &Account{}
	Transfer(customer, shop, 30)
	Transfer(shop, customer, 30)
	if customer.balance != 100 || shop.balance != 0 {
		t.Errorf("the balances are %d and %d, want 100 and 0", customer.balance, shop.balance)
	}
}
