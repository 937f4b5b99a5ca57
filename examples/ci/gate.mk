# make -f gate.mk baseline accepts today's costs; make -f gate.mk then fails on what gets worse.
BANKCHECK ?= bankcheck

gate:
	$(BANKCHECK) --launches launches.json --baseline baseline.json \
	    --fail-on conflicts,uncoalesced,errors -o report.json

baseline:
	$(BANKCHECK) --launches launches.json -o baseline.json

.PHONY: gate baseline
