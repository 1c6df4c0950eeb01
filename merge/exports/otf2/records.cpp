#include "exports/otf2/records.hpp"

#include <bit>
#include <memory>

namespace tcmpi::exports::otf2 {
namespace {

class RecordWriter {
 public:
  RecordWriter(const Archive& archive, const Contents& contents)
      : archive_(archive),
        contents_(contents),
        attributes_(archive.checked(OTF2_AttributeList_New()), OTF2_AttributeList_Delete) {}

  OTF2_ErrorCode write(OTF2_EvtWriter* to, Nanos time, Record record, Numbers n) {
    switch (record) {
      case Record::enter:
        return OTF2_EvtWriter_Enter(to, attributes_of(n[1], n.subspan(2)), time, n[0]);
      case Record::leave:
        return OTF2_EvtWriter_Leave(to, nullptr, time, n[0]);
      case Record::send:
        return OTF2_EvtWriter_MpiSend(to, nullptr, time, n[0], n[1], n[2], n[3]);
      case Record::isend:
        return OTF2_EvtWriter_MpiIsend(to, nullptr, time, n[0], n[1], n[2], n[3], n[4]);
      case Record::isend_complete:
        return OTF2_EvtWriter_MpiIsendComplete(to, nullptr, time, n[0]);
      case Record::irecv_request:
        return OTF2_EvtWriter_MpiIrecvRequest(to, nullptr, time, n[0]);
      case Record::recv:
        return OTF2_EvtWriter_MpiRecv(to, nullptr, time, n[0], n[1], n[2], n[3]);
      case Record::irecv:
        return OTF2_EvtWriter_MpiIrecv(to, nullptr, time, n[0], n[1], n[2], n[3], n[4]);
      case Record::collective_begin:
        return OTF2_EvtWriter_MpiCollectiveBegin(to, nullptr, time);
      case Record::collective_end:
        return OTF2_EvtWriter_MpiCollectiveEnd(to, nullptr, time, n[0], n[1], n[2], n[3], n[4]);
      case Record::collective_request:
        return OTF2_EvtWriter_NonBlockingCollectiveRequest(to, nullptr, time, n[0]);
      case Record::collective_complete:
        return OTF2_EvtWriter_NonBlockingCollectiveComplete(to, nullptr, time, n[0], n[1], n[2],
                                                            n[3], n[4], n[5]);
      case Record::put:
        return OTF2_EvtWriter_RmaPut(to, nullptr, time, n[0], n[1], n[3], n[5]);
      case Record::get:
        return OTF2_EvtWriter_RmaGet(to, nullptr, time, n[0], n[1], n[4], n[5]);
      case Record::atomic:
        return OTF2_EvtWriter_RmaAtomic(to, nullptr, time, n[0], n[1], n[2], n[3], n[4], n[5]);
      case Record::access_complete:
        return OTF2_EvtWriter_RmaOpCompleteBlocking(to, nullptr, time, n[0], n[1]);
      case Record::metric:
        const OTF2_Type type = OTF2_TYPE_DOUBLE;
        const OTF2_MetricValue value{.floating_point = std::bit_cast<double>(n[1])};
        return OTF2_EvtWriter_Metric(to, nullptr, time, n[0], 1, &type, &value);
    }
    return OTF2_ERROR_INVALID_RECORD;
  }

 private:
  /// Writing a record empties the list.
  OTF2_AttributeList* attributes_of(PlaceId place, Numbers pairs) {
    OTF2_AttributeList* list = attributes_.get();
    if (place != 0) {
      archive_.check(
          OTF2_AttributeList_AddSourceCodeLocationRef(list, place_attribute(contents_), place - 1));
    }
    for (; !pairs.empty(); pairs = pairs.subspan(2)) {
      const bool is_text = std::get<bool>(contents_.attributes.entry_at(pairs[0]).first);
      archive_.check(is_text ? OTF2_AttributeList_AddStringRef(list, pairs[0], pairs[1])
                             : OTF2_AttributeList_AddUint64(list, pairs[0], pairs[1]));
    }
    return list;
  }

  const Archive& archive_;
  const Contents& contents_;
  std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> attributes_;
};

}  // namespace

void write_records(const Archive& archive, const Contents& contents, const Locations& locations) {
  RecordWriter writer(archive, contents);
  archive.check(OTF2_Archive_OpenEvtFiles(archive.get()));
  archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
  for (const TrackId track : locations.tracks_in_order) {
    const OTF2_LocationRef location = locations.location_of[track];
    OTF2_EvtWriter* events = archive.checked(OTF2_Archive_GetEvtWriter(archive.get(), location));
    contents.spool.read(track, [&](Nanos time, Record record, Numbers numbers) {
      archive.check(writer.write(events, time, record, numbers));
    });
    archive.check(OTF2_Archive_CloseEvtWriter(archive.get(), events));
    // It stays empty, but readers complain where it is missing.
    OTF2_DefWriter* own = archive.checked(OTF2_Archive_GetDefWriter(archive.get(), location));
    archive.check(OTF2_Archive_CloseDefWriter(archive.get(), own));
  }
  archive.check(OTF2_Archive_CloseDefFiles(archive.get()));
  archive.check(OTF2_Archive_CloseEvtFiles(archive.get()));
}

}  // namespace tcmpi::exports::otf2
