// What the writer does with a value that cannot be saved.
#include "value/writer.h"

void sp_hold_value(SpWriter *writer, int index) {
  lua_pushvalue(writer->L, index);
  sp_put_numbered(writer->L, &writer->out, SP_TAG_HELD, (uint32_t)sp_lazy_list_add(writer->L, &writer->held) - 1);
}

void sp_complain_of_value(SpWriter *writer, int index, const char *why) {
  SpMessage message;
  sp_writer_locate(writer, &message);
  sp_say(&message, "cannot save ");
  sp_say_value(&message, writer->L, index);
  sp_say(&message, "%s", why);
  sp_complain(writer->L, writer->options.complaints, writer->subject, &message);
}

void sp_refuse_value(SpWriter *writer, int index, const char *why) {
  if (!writer->options.holds_foreign) {
    sp_complain_of_value(writer, index, why);
  }
  sp_hold_value(writer, index);
}

void sp_blame_game_code(SpWriter *writer, SpMessage *subject, const char *hook) {
  lua_State *L = writer->L;
  if (!writer->options.complaints) {
    sp_fail_hook(L, subject->text, hook);
  }
  if (lua_isstring(L, -1)) {
    sp_say(subject, "%s raised: %s", hook, lua_tostring(L, -1));
  } else {
    sp_say(subject, "%s", lua_tostring(L, sp_push_field(L, lua_gettop(L), "message")));
    lua_pop(L, 1);
  }
  sp_complain(L, writer->options.complaints, writer->subject, subject);
}
