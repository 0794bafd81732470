package vault

import (
	"errors"
	"time"
)

// remindAfter keeps a client that retries from burying the person in notices.
const remindAfter = 10 * time.Minute

var errRejected = errors.New("the server does not accept it")

// Rejected describes each of the user's credentials in a request that got a 401.
func (swapped Swapped) Rejected() []*LoginError {
	var failures []*LoginError
	for _, s := range swapped {
		if !s.minted { // which expires as a matter of course
			failures = append(failures, &LoginError{Name: s.Name, Login: s.Login, Err: errRejected})
		}
	}
	return failures
}

// IsNews reports whether the person should hear of failure: they have not lately, of that credential.
func (v *Vault) IsNews(failure *LoginError) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if last, told := v.told[failure.Name]; told && time.Since(last) < remindAfter {
		return false
	}
	v.told[failure.Name] = time.Now()
	return true
}
