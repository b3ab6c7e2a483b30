// Package e2e tests whole servers, on real Postgres and over real HTTP.
package e2e
