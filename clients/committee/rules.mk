# kolu-committee is the only program that links libcurl, and shares no code with the other clients.

PROGRAMS += $(BUILD)/bin/kolu-committee
$(BUILD)/lib/committee.a: $(call objects,clients/committee)
$(BUILD)/bin/kolu-committee: $(BUILD)/obj/clients/committee/main.o $(call libs,committee proto)
$(BUILD)/bin/kolu-committee: private PACKAGE_LIBS = \
	$(shell pkg-config --libs $(MSGPACK) libcurl jansson libpcre2-8 libseccomp inih)

$(BUILD)/obj/proto/advice/never_send.o: proto/advice/never-send
